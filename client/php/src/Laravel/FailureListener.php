<?php

declare(strict_types=1);

namespace Haricot\Laravel;

use Haricot\Client;
use Haricot\Reporter;
use Haricot\Wire\Deadline;
use Illuminate\Contracts\Config\Repository;
use Illuminate\Contracts\Container\Container;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Queue\Events;
use Illuminate\Queue\Jobs\BeanstalkdJob;
use Illuminate\Queue\ManuallyFailedException;
use Psr\Log\LoggerInterface;
use Throwable;
use WeakMap;

/**
 * Turns the events of Laravel's worker into one report for each failed attempt.
 *
 * @internal
 */
final class FailureListener
{
    /** @var array<string, Reporter> By the name of the queue connection. */
    private array $reporters = [];
    /** @var WeakMap<BeanstalkdJob, true> Laravel makes a new job object for each attempt. */
    private WeakMap $reported;
    private ?BeanstalkdJob $running = null;
    private ?float $began = null;

    public function __construct(private readonly Container $app)
    {
        /** @var WeakMap<BeanstalkdJob, true> */
        $this->reported = new WeakMap();
    }

    public function listenTo(Dispatcher $events): void
    {
        $events->listen(Events\JobProcessing::class, $this->onStart(...));
        $events->listen(Events\JobProcessed::class, $this->onEnd(...));
        // A try that is not the last raises only the first of these, before the release. `fail()`
        // and a last timeout raise only the second, after the delete. A last exception raises both.
        $events->listen(Events\JobExceptionOccurred::class, $this->onFailure(...));
        $events->listen(Events\JobFailed::class, $this->onFailure(...));
        $events->listen(Events\WorkerStopping::class, $this->onStop(...));
    }

    private function onStart(Events\JobProcessing $event): void
    {
        // A job that dispatches to the `sync` connection raises the same events within its own.
        if ($event->job instanceof BeanstalkdJob) {
            $this->running = $event->job;
            $this->began = Deadline::now();
        }
    }

    private function onEnd(Events\JobProcessed $event): void
    {
        if ($event->job === $this->running) {
            $this->running = null;
        }
    }

    private function onFailure(Events\JobExceptionOccurred|Events\JobFailed $event): void
    {
        if ($event->job instanceof BeanstalkdJob) {
            $this->report($event->job, self::asThrowable($event->exception));
        }
    }

    /**
     * Only a timeout stops the worker within a job. Laravel's own event for that is missing before
     * version 10. This runs in the signal handler, so the trace shows where the job was stuck.
     */
    private function onStop(): void
    {
        if ($this->running !== null) {
            $this->report($this->running, new JobTimedOut(self::nameOf($this->running) . ' has timed out.'));
        }
    }

    private function report(BeanstalkdJob $job, Throwable $error): void
    {
        if (isset($this->reported[$job])) {
            return;
        }
        $this->reported[$job] = true;
        $began = $job === $this->running ? $this->began : null;
        $this->running = null;
        $connection = $job->getConnectionName();
        $this->reporters[$connection] ??= new Reporter(fn () => $this->client($connection), $this->warn(...));
        // The id is a text from pheanstalk 5 on.
        $this->reporters[$connection]->report(intval($job->getJobId()), $job->getQueue(), [$error], began: $began);
    }

    private function client(string $connection): Client
    {
        /** @var Repository $config */
        $config = $this->app->make('config');
        /** @var array{host?: string, port?: int|string, haricot?: array<mixed>} $settings */
        $settings = $config->get("queue.connections.$connection");
        $port = isset($settings['port']) ? (int) $settings['port'] : null;
        return Reporter::client($settings['host'] ?? '', $port, $settings['haricot'] ?? []);
    }

    private function warn(string $message): void
    {
        /** @var LoggerInterface $log */
        $log = $this->app->make('log');
        $log->warning($message);
    }

    /** Laravel 8 passes on whatever a job gave to `fail()`, such as a text. */
    private static function asThrowable(mixed $error): Throwable
    {
        return $error instanceof Throwable ? $error : new ManuallyFailedException(is_string($error) ? $error : '');
    }

    private static function nameOf(BeanstalkdJob $job): string
    {
        try {
            return $job->resolveName();
        } catch (Throwable) {
            return 'The job';
        }
    }
}
