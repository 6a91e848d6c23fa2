<?php

declare(strict_types=1);

namespace Haricot\Exception;

use RuntimeException;

/** Anything that goes wrong between the client and the server. */
abstract class HaricotException extends RuntimeException
{
}
