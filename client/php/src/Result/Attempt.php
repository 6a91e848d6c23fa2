<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** One run of a job. */
final class Attempt
{
    public readonly int $number;
    public readonly string $worker;
    public readonly int $startedAtMs;
    public readonly int $lengthMs;
    /** Such as running, done, failed, retried, released or timeout. */
    public readonly string $ending;
    /** The first 1 KiB of its error text. */
    public readonly string $error;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->number = $document->number('number');
        $this->worker = $document->text('worker');
        $this->startedAtMs = $document->number('started-at-ms');
        $this->lengthMs = $document->number('length-ms');
        $this->ending = $document->text('ending');
        $this->error = $document->text('error');
    }
}
