<?php

declare(strict_types=1);

namespace Haricot\Exception;

/** No reply came in time, or none that could be read. The command may still have taken effect. */
final class ConnectionFailed extends HaricotException
{
}
