<?php

// Pushes jobs through Laravel's queue and runs its worker, as with --tries=3, until none is
// ready. Reports each attempt as Laravel counted it.

declare(strict_types=1);

use Illuminate\Container\Container;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Contracts\Events\Dispatcher as DispatcherContract;
use Illuminate\Events\Dispatcher;
use Illuminate\Queue\Capsule\Manager;
use Illuminate\Queue\Events\JobFailed;
use Illuminate\Queue\Worker;
use Illuminate\Queue\WorkerOptions;

require 'Illuminate/Events/autoload.php';
require 'Illuminate/Queue/autoload.php';
require 'Pheanstalk/autoload.php';

$seen = new ArrayObject(['attempts' => [], 'failed' => [], 'exceptions' => []]);

$container = new Container();
$container->instance('handler', new class ($seen) {
    public function __construct(private ArrayObject $seen)
    {
    }

    public function fire($job, array $data): void
    {
        $this->seen['attempts'][$data['name']][] = $job->attempts();
        if ($job->attempts() <= $data['failures']) {
            throw new RuntimeException($data['name']);
        }
        $job->delete();
    }
});

$events = new Dispatcher($container);
$events->listen(JobFailed::class, fn ($event) => $seen['failed'][] = $event->exception->getMessage());
$container->instance(DispatcherContract::class, $events);

$exceptions = new class ($seen) implements ExceptionHandler {
    public function __construct(private ArrayObject $seen)
    {
    }

    public function report(Throwable $e): void
    {
        $this->seen['exceptions'][] = $e->getMessage();
    }

    public function shouldReport(Throwable $e): bool
    {
        return true;
    }

    public function render($request, Throwable $e): void
    {
    }

    public function renderForConsole($output, Throwable $e): void
    {
    }
};

$manager = new Manager($container);
$manager->addConnection(
    ['driver' => 'beanstalkd', 'host' => $argv[1], 'port' => (int) $argv[2], 'queue' => 'laravel']
);
$queue = $manager->getConnection();
$queue->push('handler', ['name' => 'sound', 'failures' => 0]);
$queue->push('handler', ['name' => 'flaky', 'failures' => 1]);
$queue->push('handler', ['name' => 'broken', 'failures' => 99]);
$queue->later(600, 'handler', ['name' => 'later', 'failures' => 0]);
$seen['size'] = $queue->size();

$worker = new Worker($manager->getQueueManager(), $events, $exceptions, fn () => false);
$worker->daemon('default', 'laravel', new WorkerOptions(sleep: 0, maxTries: 3, stopWhenEmpty: true));
echo json_encode($seen);
