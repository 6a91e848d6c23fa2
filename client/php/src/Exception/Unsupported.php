<?php

declare(strict_types=1);

namespace Haricot\Exception;

/** The server lacks the command, as beanstalkd or an older Haricot does. Nothing has changed. */
final class Unsupported extends HaricotException
{
    public function __construct(string $verb)
    {
        parent::__construct("the server has no command '$verb': it is beanstalkd or an older Haricot");
    }
}
