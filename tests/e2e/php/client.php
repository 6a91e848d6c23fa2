<?php

// Takes an address and the package's options as JSON. Each line of its input is a call of the client,
// [METHOD, [ARGUMENT...], {NAME: ARGUMENT}], and it prints the result or the exception as JSON. The
// texts in both are bytes, written as Latin-1. Any PHP warning ends it, even one silenced with @.
// A METHOD such as schedules_add stands for schedules()->add.

declare(strict_types=1);

use Haricot\Reporter;
use Haricot\Which;

require __DIR__ . '/shop/install.php';

set_error_handler(fn (int $level, string $message) => exit("PHP warned: $message\n"));

$recode = function (mixed $value, string $to, string $from) use (&$recode): mixed {
    $again = fn ($item) => $recode($item, $to, $from);
    if (is_array($value) || is_object($value)) {
        return array_combine(array_map($again, array_keys((array) $value)), array_map($again, (array) $value));
    }
    return is_string($value) ? iconv($from, $to, $value) : $value;
};
$convert = fn (ReflectionParameter $parameter, mixed $value) => match ($type = (string) $parameter->getType()) {
    Which::class => Which::from($value),
    '?' . Haricot\OnDuplicate::class => Haricot\OnDuplicate::from($value),
    Haricot\Filter::class, Haricot\RetryRule::class => new $type(...$value),
    '' => fopen(...$value),
    default => $value,
};
$find = fn (Haricot\Client $client, string $method, ?string $inner = null) => $inner === null
    ? $client->$method(...)
    : $client->$method()->$inner(...);
$throwAt = function (int $depth, string $message, ?Throwable $cause) use (&$throwAt): Throwable {
    return $depth > 0 ? $throwAt($depth - 1, $message, $cause) : new class ($message, 0, $cause) extends Exception {
    };
};

$makeClient = fn () => Reporter::client('', null, ['address' => $argv[1]] + json_decode($argv[2], true));
$client = null;
$warnings = [];
$reporter = new Reporter($makeClient, function (string $warning) use (&$warnings): void {
    $warnings[] = $warning;
    throw new RuntimeException('the log is broken too');
});
$extras = [
    // Reports an exception for each message, each the cause of the one before.
    'reportException' => function (int $id, array $messages, int $depth = 0) use ($reporter, $throwAt): bool {
        $error = array_reduce(array_reverse($messages), fn ($cause, $text) => $throwAt($depth, $text, $cause));
        return $reporter->report($id, 'default', [$error]);
    },
    'warnings' => function () use (&$warnings): array {
        return $warnings;
    },
    'touchInChild' => function (int $id) use (&$client): bool {
        pcntl_fork() || exit((int) $client->touch($id));
        pcntl_wait($status);
        return pcntl_wexitstatus($status) === 1;
    },
];

while ($line = fgets(STDIN)) {
    [$method, $positional, $named] = $recode(json_decode($line, true), 'latin1', 'utf-8');
    $arguments = $positional + $named;
    try {
        $call = $extras[$method] ?? $find($client ??= $makeClient(), ...explode('_', $method));
        foreach ((new ReflectionFunction($call))->getParameters() as $position => $parameter) {
            foreach (array_intersect([$position, $parameter->name], array_keys($arguments)) as $key) {
                $arguments[$key] = $convert($parameter, $arguments[$key]);
            }
        }
        $answer = ['result' => $call(...$arguments)];
    } catch (Exception $error) {
        $answer = ['thrown' => (new ReflectionClass($error))->getShortName() . ": {$error->getMessage()}"];
    }
    echo json_encode($recode($answer, 'utf-8', 'latin1')), "\n";
}
