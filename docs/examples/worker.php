<?php

// A plain pheanstalk worker. It counts no attempts and computes no waits: the tube does both.
//
//   haricotd --tube 'emails max-attempts=5 backoff=steps:10,30,60'
//   php worker.php [HOST [PORT]]

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php'; // With Composer: vendor/autoload.php

$sendEmail = function (string $address): void {
    if (!filter_var($address, FILTER_VALIDATE_EMAIL)) {
        throw new RuntimeException("cannot send to $address");
    }
    echo "sent to $address\n";
};

$queue = Pheanstalk::create($argv[1] ?? '127.0.0.1', (int) ($argv[2] ?? 11300));
$queue->watchOnly('emails');

while (true) {
    $job = $queue->reserve();
    try {
        $sendEmail($job->getData());
    } catch (Throwable $error) {
        echo "job {$job->getId()} failed: {$error->getMessage()}\n";
        // Without a delay of its own, a released job waits for the tube's backoff.
        $queue->release($job);
        continue;
    }
    $queue->delete($job);
}
