<?php

// One producer or worker of the pheanstalk workloads. Each job's body is its number, padded.
//
//   pheanstalk.php PORT put FIRST END        puts jobs FIRST to END - 1 on one connection
//   pheanstalk.php PORT reconnect FIRST END  the same, with a new connection for each
//   pheanstalk.php PORT work FILE            deletes jobs until one says "stop", and lists them

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

$connect = fn (): Pheanstalk => Pheanstalk::create('127.0.0.1', (int) $argv[1]);
$bodyOf = fn (int $number): string => str_pad((string) $number, 100);
$role = $argv[2];
$queue = $connect();

if ($role === 'work') {
    $queue->watchOnly('jobs');
    $numbers = '';
    while (($job = $queue->reserve())->getData() !== 'stop') {
        $number = (int) $job->getData();
        if ($job->getData() !== $bodyOf($number)) {
            throw new RuntimeException("job {$job->getId()} came with a damaged body");
        }
        $queue->delete($job);
        $numbers .= "$number\n";
    }
    $queue->delete($job);
    file_put_contents($argv[3], $numbers);
} else {
    // All producers wait here for a job, so that PHP's own start is not measured.
    $queue->delete($queue->watchOnly('start')->reserve());
    for ($number = (int) $argv[3]; $number < (int) $argv[4]; $number++) {
        if ($role === 'reconnect') {
            // This closes the previous connection, as the end of a request does under PHP-FPM.
            $queue = $connect();
        }
        $queue->useTube('jobs')->put($bodyOf($number));
    }
}
