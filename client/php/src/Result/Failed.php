<?php

declare(strict_types=1);

namespace Haricot\Result;

/** What became of a job after `fail`: it is buried, or is retried in so many seconds. */
final class Failed
{
    public function __construct(public readonly bool $buried, public readonly int $retryInSeconds)
    {
    }
}
