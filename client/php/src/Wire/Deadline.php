<?php

declare(strict_types=1);

namespace Haricot\Wire;

/**
 * A moment on the monotonic clock.
 *
 * @internal
 */
final class Deadline
{
    private readonly float $end;

    public function __construct(public readonly float $seconds)
    {
        $this->end = self::now() + $seconds;
    }

    public static function now(): float
    {
        return hrtime(true) / 1e9;
    }

    /** In seconds, and negative once it has passed. */
    public function left(): float
    {
        return $this->end - self::now();
    }
}
