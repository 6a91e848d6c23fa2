<?php

// Takes jobs through every call of pheanstalk, and reports what the library made of the replies.

declare(strict_types=1);

use Pheanstalk\Exception\JobNotFoundException;
use Pheanstalk\Exception\JobTooBigException;
use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

$queue = Pheanstalk::create($argv[1], (int) $argv[2]);
$queue->useTube('mail')->watchOnly('mail');
$seen = [
    'tubes' => $queue->listTubes(),
    'used' => $queue->listTubeUsed(true),
    'watched' => $queue->listTubesWatched(true),
];

$queue->put('routine', 2000);
$queue->put("urgent\r\n\0é", 1);
$queue->put('later', 1, 600);
$seen['ready'] = $queue->peekReady()->getData();
$seen['delayed'] = $queue->peekDelayed()->getData();

$job = $queue->reserve();
$queue->touch($job);
$queue->release($job, 5);
$queue->bury($queue->reserveWithTimeout(1), 7);
$seen['buried'] = $queue->peekBuried()->getId();
$seen['job'] = (array) $queue->statsJob($job);
$seen['kicked'] = $queue->kick(10);
$queue->kickJob($queue->peekDelayed());

$queue->pauseTube('mail', 600);
$seen['while paused'] = $queue->reserveWithTimeout(0);
$queue->resumeTube('mail');
while ($job = $queue->reserveWithTimeout(0)) {
    $seen['order'][] = $queue->peek($job)->getId();
    $queue->delete($job);
    $deleted = $job;
}

try {
    $queue->delete($deleted);
} catch (JobNotFoundException) {
    $seen['errors'][] = 'not found';
}
try {
    $queue->put(str_repeat('x', 65536));
} catch (JobTooBigException) {
    $seen['errors'][] = 'too big';
}

$seen['tube'] = (array) $queue->statsTube('mail');
$seen['server'] = (array) $queue->stats();
echo json_encode($seen);
