<?php

declare(strict_types=1);

namespace Haricot\Laravel;

use RuntimeException;

/** Reported, never thrown, for a job that times out and has tries left: Laravel shows no exception then. */
final class JobTimedOut extends RuntimeException
{
}
