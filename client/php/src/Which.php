<?php

declare(strict_types=1);

namespace Haricot;

/** The jobs that a command looks at. Those that change jobs take only the first four. */
enum Which: string
{
    case Ready = 'ready';
    case Delayed = 'delayed';
    case Buried = 'buried';
    /** Ready, delayed and buried. */
    case All = 'all';
    case Reserved = 'reserved';
    /** In any of the four states. */
    case Live = 'live';
    /** The history, newest first. */
    case Finished = 'finished';
    /** Buried jobs, and then finished ones that failed and have not been put again. */
    case Failures = 'failures';
}
