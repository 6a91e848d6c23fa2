<?php

// A producer that outlives its errors, as one in a long-running process does. For each line of its
// input it puts a job into "emails", and prints "put" or the exception's class.

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

$queue = Pheanstalk::create($argv[1], (int) $argv[2]);
while ($line = fgets(STDIN)) {
    try {
        $queue->useTube('emails')->put($line);
        echo "put\n";
    } catch (Throwable $error) {
        echo (new ReflectionClass($error))->getShortName(), "\n";
    }
}
