<?php

// Each line of its input is a call of pheanstalk: the method, then its arguments, with spaces between
// them. It prints "ok", or the class and the message of the exception.

declare(strict_types=1);

use Pheanstalk\Pheanstalk;

require 'Pheanstalk/autoload.php';

$queue = Pheanstalk::create($argv[1], (int) $argv[2]);
while ($line = fgets(STDIN)) {
    $words = explode(' ', trim($line));
    $method = array_shift($words);
    $arguments = array_map(fn (string $word) => is_numeric($word) ? (int) $word : $word, $words);
    try {
        $queue->$method(...$arguments, ...(str_starts_with($method, 'with') ? [fn () => null] : []));
        echo "ok\n";
    } catch (Throwable $error) {
        echo (new ReflectionClass($error))->getShortName(), ": {$error->getMessage()}\n";
    }
}
