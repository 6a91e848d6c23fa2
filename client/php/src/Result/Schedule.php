<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** What the server knows of a schedule, except its body. Times are Unix milliseconds, and 0 for none. */
final class Schedule
{
    public readonly string $name;
    /** From `add()`: added, changed or unchanged. Otherwise it is empty. */
    public readonly string $change;
    public readonly string $tube;
    /** This and the zone are empty if it has an interval. */
    public readonly string $cron;
    public readonly string $timeZone;
    /** 0 if it has an expression. */
    public readonly int $everyMs;
    public readonly bool $skipMissed;
    public readonly bool $overlap;
    public readonly bool $isPaused;
    public readonly bool $isFromConfig;
    /** @var array<string, string> Its job's options, as the protocol's `put-with` takes them. */
    public readonly array $options;
    /** The size of its body. */
    public readonly int $bytes;
    public readonly int $lastAtMs;
    /** 0 for none. */
    public readonly int $lastJobId;
    /** What came of the last time: put, overlap, missed, duplicate or refused. Empty before the first. */
    public readonly string $lastResult;
    /** Empty, or why the last refused put was refused, such as max-jobs or draining. */
    public readonly string $refusal;
    public readonly int $runs;
    public readonly int $skipped;
    public readonly int $refused;
    /** 0 while it is paused. */
    public readonly int $nextAtMs;
    /** @var list<string> The next three, in RFC 3339 with the zone's offset. `list()` does not give them. */
    public readonly array $nextTimes;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->name = $document->text('name');
        $this->change = $document->text('change');
        $this->tube = $document->text('tube');
        $this->cron = $document->text('cron');
        $this->timeZone = $document->text('tz');
        $this->everyMs = $document->number('every-ms');
        $this->skipMissed = $document->text('missed') === 'skip';
        $this->overlap = $document->flag('overlap');
        $this->isPaused = $document->flag('paused');
        $this->isFromConfig = $document->text('from') === 'config';
        $this->options = $document->options('options');
        $this->bytes = $document->number('bytes');
        $this->lastAtMs = $document->number('last-at-ms');
        $this->lastJobId = $document->number('last-job');
        $this->lastResult = $document->text('last-result');
        $this->refusal = $document->text('refusal');
        $this->runs = $document->number('runs');
        $this->skipped = $document->number('skipped');
        $this->refused = $document->number('refused');
        $this->nextAtMs = $document->number('next-at-ms');
        $this->nextTimes = array_map(fn ($time) => $time->text('local'), $document->entries('next'));
    }
}
