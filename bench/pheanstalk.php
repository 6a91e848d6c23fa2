<?php

// One producer or worker of the pheanstalk workloads. Each job's body is its number, padded.
//
//   pheanstalk.php PORT put FIRST END        puts jobs FIRST to END - 1 on one connection
//   pheanstalk.php PORT reconnect FIRST END  the same, with a new connection for each
//   pheanstalk.php PORT work FILE            deletes jobs until one says "stop", and lists them

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

const BODY_SIZE = 100;

function connect(int $port): Pheanstalk
{
    return Pheanstalk::create('127.0.0.1', $port);
}

// So that all producers begin together, and PHP's own start is not measured.
function awaitStart(Pheanstalk $queue): void
{
    $queue->delete($queue->watchOnly('start')->reserve());
}

function produce(int $port, int $first, int $end, bool $reconnects): void
{
    $queue = connect($port);
    awaitStart($queue);
    for ($number = $first; $number < $end; $number++) {
        if ($reconnects) {
            // This closes the previous connection, as the end of a request does under PHP-FPM.
            $queue = connect($port);
        }
        $queue->useTube('jobs')->put(str_pad((string) $number, BODY_SIZE));
    }
}

function work(int $port, string $file): void
{
    $queue = connect($port)->watchOnly('jobs');
    $numbers = '';
    while (($job = $queue->reserve())->getData() !== 'stop') {
        $number = (int) $job->getData();
        if ($job->getData() !== str_pad((string) $number, BODY_SIZE)) {
            throw new RuntimeException("job {$job->getId()} came with a damaged body");
        }
        $queue->delete($job);
        $numbers .= "$number\n";
    }
    $queue->delete($job);
    file_put_contents($file, $numbers);
}

match ($argv[2]) {
    'put' => produce((int) $argv[1], (int) $argv[3], (int) $argv[4], reconnects: false),
    'reconnect' => produce((int) $argv[1], (int) $argv[3], (int) $argv[4], reconnects: true),
    'work' => work((int) $argv[1], $argv[3]),
};
