<?php

// A classic worker that does what each job's body says: "die", "hang", "release" or "succeed".
// It prints the id of each job that it gets, and when, on the monotonic clock.

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

$queue = Pheanstalk::create($argv[1], (int) $argv[2])->watchOnly($argv[3]);
while (true) {
    $job = $queue->reserve();
    printf("%d %.6f\n", $job->getId(), hrtime(true) / 1e9);
    match ($job->getData()) {
        'die' => posix_kill(getmypid(), SIGKILL),
        'hang' => sleep(600),
        'release' => $queue->release($job),
        'succeed' => $queue->delete($job),
    };
}
