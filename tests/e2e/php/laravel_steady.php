<?php

// Takes a file to note jobs in. With a list of queues after that, it is a Laravel worker for those
// until it is told to stop. Without, it pushes jobs to two queues until its standard input ends.
// It prints only exceptions.

declare(strict_types=1);

use Illuminate\Container\Container;
use Illuminate\Contracts\Events\Dispatcher as DispatcherContract;
use Illuminate\Events\Dispatcher;
use Illuminate\Queue\Capsule\Manager;
use Illuminate\Queue\Worker;
use Illuminate\Queue\WorkerOptions;

require 'Illuminate/Events/autoload.php';
require 'Illuminate/Queue/autoload.php';
require 'Pheanstalk/autoload.php';

$notes = fopen($argv[3], 'w');
$container = new Container();
$container->instance('handler', new class ($notes) {
    public function __construct(private $notes)
    {
    }

    public function fire($job, array $data): void
    {
        $tube = $job->getPheanstalk()->statsJob($job->getPheanstalkJob())['tube'];
        fwrite($this->notes, "{$data['number']} $tube attempt {$job->attempts()}\n");
        $job->delete();
    }
});
$events = new Dispatcher($container);
$container->instance(DispatcherContract::class, $events);
$manager = new Manager($container);
$manager->addConnection(
    ['driver' => 'beanstalkd', 'host' => $argv[1], 'port' => (int) $argv[2], 'queue' => 'mail']
);

if (isset($argv[4])) {
    $exceptions = (require __DIR__ . '/laravel_exceptions.php')(fn (Throwable $e) => print("$e\n"));
    $worker = new Worker($manager->getQueueManager(), $events, $exceptions, fn () => false);
    exit($worker->daemon('default', $argv[4], new WorkerOptions(sleep: 0)));
}

stream_set_blocking(STDIN, false);
for ($number = 0; fread(STDIN, 1) === '' && !feof(STDIN); $number++) {
    // In runs, since pheanstalk sends `use` only when the tube changes.
    $queue = $number % 30 < 20 ? 'mail' : 'video';
    $manager->getConnection()->push('handler', ['number' => $number], $queue);
    fwrite($notes, "$number $queue\n");
    usleep(500);
}
