<?php

declare(strict_types=1);

namespace Haricot\Exception;

/** The server refused a command. `$reply` is its answer, such as DRAINING or "EXISTS 7". */
final class Refused extends HaricotException
{
    public function __construct(string $verb, public readonly string $reply)
    {
        parent::__construct("the server refused '$verb' with $reply");
    }
}
