<?php

declare(strict_types=1);

namespace Haricot\Result;

/** The job that a put made or, if `$created` is false, the one that already has its key. */
final class Put
{
    public function __construct(public readonly int $id, public readonly bool $created)
    {
    }
}
