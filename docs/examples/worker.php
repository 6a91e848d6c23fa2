<?php

// A plain worker for pheanstalk 4 to 8. It counts no attempts and computes no waits: the tube does
// both. It ends if it cannot reach the server, so run it under a supervisor.
//
//   haricotd --tube 'emails max-attempts=5 backoff=steps:10,30,60'
//   php worker.php [HOST [PORT]]

declare(strict_types=1);

use Pheanstalk\Pheanstalk;
use Pheanstalk\Values\TubeName;

require 'Pheanstalk/autoload.php'; // With Composer: vendor/autoload.php

$sendEmail = function (string $address): void {
    if (!filter_var($address, FILTER_VALIDATE_EMAIL)) {
        throw new RuntimeException("cannot send to $address");
    }
    echo "sent to $address\n";
};

// From version 5, a tube's name is an object.
$tube = fn (string $name) => class_exists(TubeName::class) ? new TubeName($name) : $name;

$queue = Pheanstalk::create($argv[1] ?? '127.0.0.1', (int) ($argv[2] ?? 11300));
$queue->watch($tube('emails'));
$queue->ignore($tube('default'));

while (true) {
    // In version 8, a plain reserve() throws after 10 seconds without a job.
    $job = $queue->reserveWithTimeout(5);
    if ($job === null) {
        continue;
    }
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
