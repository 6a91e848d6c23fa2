<?php

declare(strict_types=1);

namespace Haricot\Result;

/** A job that this client has reserved. */
final class Job
{
    public function __construct(public readonly int $id, public readonly string $body)
    {
    }
}
