<?php

declare(strict_types=1);

namespace Haricot;

use Haricot\Wire\Request;
use InvalidArgumentException;

/** Selects jobs. All that is given must match. A text has 1 to 256 bytes, of any kind. */
final class Filter
{
    /**
     * @param ?string $contains Part of the body, also where JSON or PHP has escaped it
     * @param ?string $error Part of the error text
     * @param array<string, int|string> $where Up to 8 JSON pointers, each with the value that it must have
     * @param ?string $reason The key of a group by error
     * @param ?string $cause none, failed, released, timeout, disconnect, buried, expired, flushed or discarded
     * @param ?string $outcome Of a finished job: done, failed, deleted, flushed, retried, expired or discarded
     * @param ?bool $rerun Whether a finished job has been put again
     * @param ?float $olderThan In seconds. `kickJobs()` does not take it.
     * @param ?string $mark From `Client::mark()`: only jobs that have not changed since then
     */
    public function __construct(
        public readonly ?string $contains = null,
        public readonly ?string $error = null,
        public readonly array $where = [],
        public readonly ?string $label = null,
        public readonly ?string $reason = null,
        public readonly ?string $cause = null,
        public readonly ?string $outcome = null,
        public readonly ?bool $rerun = null,
        public readonly ?float $olderThan = null,
        public readonly ?string $mark = null,
    ) {
    }

    /**
     * @internal
     * @param array<string, int|string|null> $others The command's other options
     * @return list<string>
     */
    public function options(array $others): array
    {
        $words = Request::options($others + [
            'contains' => Request::encode($this->contains),
            'error' => Request::encode($this->error),
            'label' => Request::encode($this->label),
            'reason' => Request::encode($this->reason),
            'cause' => $this->cause,
            'outcome' => $this->outcome,
            'rerun' => $this->rerun,
            'older-than' => $this->olderThan,
            'mark' => $this->mark,
        ]);
        foreach ($this->where as $pointer => $value) {
            if (preg_match('#\A/[^=]*\z#', "$pointer") !== 1) {
                throw new InvalidArgumentException("a pointer must begin with / and have no =, unlike '$pointer'");
            }
            array_push($words, ...Request::options(['where' => Request::encode("$pointer=$value")]));
        }
        return $words;
    }
}
