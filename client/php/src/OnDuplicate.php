<?php

declare(strict_types=1);

namespace Haricot;

/** What a put does if another job of the tube has its key. */
enum OnDuplicate: string
{
    /** Nothing changes. */
    case Ignore = 'ignore';
    /** That job takes the new body, priority, delay and ttl. If it is running, a job is added. */
    case Replace = 'replace';
}
