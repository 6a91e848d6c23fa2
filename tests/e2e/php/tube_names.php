<?php

// Puts a job into each tube that is named, and reports the names that pheanstalk gets back.

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

$queue = Pheanstalk::create($argv[1], (int) $argv[2]);
$seen = [];
foreach (array_slice($argv, 3) as $tube) {
    $job = $queue->useTube($tube)->put('job');
    $seen[] = [$queue->statsJob($job)['tube'], $queue->statsTube($tube)['name']];
}
echo json_encode($seen);
