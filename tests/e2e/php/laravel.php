<?php

// Takes TRIES, which may be "default", and the names of jobs. Pushes those through Laravel's queue
// and runs its worker until none is ready. Reports each attempt as Laravel counted it.

declare(strict_types=1);

use Illuminate\Container\Container;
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
        if ($data['name'] === 'deadly') {
            posix_kill(getmypid(), SIGKILL);
        }
        if ($job->attempts() <= $data['failures']) {
            throw new RuntimeException($data['name']);
        }
        $job->delete();
    }
});

$events = new Dispatcher($container);
$events->listen(JobFailed::class, fn ($event) => $seen['failed'][] = $event->exception->getMessage());
$container->instance(DispatcherContract::class, $events);

$exceptions = (require __DIR__ . '/laravel_exceptions.php')(
    fn (Throwable $e) => $seen['exceptions'][] = $e->getMessage()
);

$manager = new Manager($container);
$manager->addConnection(
    ['driver' => 'beanstalkd', 'host' => $argv[1], 'port' => (int) $argv[2], 'queue' => 'laravel']
);
$queue = $manager->getConnection();
foreach (array_slice($argv, 4) as $name) {
    $data = ['name' => $name, 'failures' => ['flaky' => 1, 'broken' => 99][$name] ?? 0];
    $name === 'later' ? $queue->later(600, 'handler', $data) : $queue->push('handler', $data);
}
$seen['size'] = $queue->size();

$worker = new Worker($manager->getQueueManager(), $events, $exceptions, fn () => false);
$tries = $argv[3] === 'default' ? [] : ['maxTries' => (int) $argv[3]];
$worker->daemon('default', 'laravel', new WorkerOptions(...$tries, sleep: 0, stopWhenEmpty: true));
echo json_encode($seen);
