<?php

declare(strict_types=1);

namespace Haricot\Exception;

/** The server refused a command. `$reply` is its answer, such as DRAINING, FORBIDDEN or "EXISTS 7". */
final class Refused extends HaricotException
{
    public function __construct(string $verb, public readonly string $reply)
    {
        $cause = $reply === 'FORBIDDEN' ? ': its access rules do not give this client that right' : '';
        parent::__construct("the server refused '$verb' with $reply$cause");
    }
}
