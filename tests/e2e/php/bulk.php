<?php

// With "put COUNT", puts numbered jobs. With "work", deletes every job. Reports their bodies.

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

$queue = Pheanstalk::create($argv[1], (int) $argv[2]);
$bodies = [];
if ($argv[3] === 'put') {
    foreach (range(1, (int) $argv[4]) as $number) {
        $bodies[] = $queue->put("job $number")->getData();
    }
} else {
    while ($job = $queue->reserveWithTimeout(0)) {
        $bodies[] = $job->getData();
        $queue->delete($job);
    }
}
echo json_encode($bodies);
