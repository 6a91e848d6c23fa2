<?php

// With "put", puts each line of its input. With "work", deletes jobs until one says "last". It
// prints the id and the body of each, and catches nothing: a lost connection or a false reply ends it.

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

$queue = Pheanstalk::create($argv[1], (int) $argv[2]);
if ($argv[3] === 'put') {
    $queue->useTube('steady');
    while ($line = fgets(STDIN)) {
        $job = $queue->put(trim($line));
        echo "{$job->getId()} {$job->getData()}\n";
    }
} else {
    $queue->watchOnly('steady');
    do {
        $job = $queue->reserve();
        $queue->delete($job);
        echo "{$job->getId()} {$job->getData()}\n";
    } while ($job->getData() !== 'last');
}
