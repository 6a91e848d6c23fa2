<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** What a command did to many jobs. */
final class Changed
{
    public readonly int $count;
    /** Empty, or why it stopped early: max-jobs, max-bytes, max-tubes, max-memory, disk-full or draining. */
    public readonly string $stopped;
    /** Finished jobs that could not be put again, since their bodies were not kept. */
    public readonly int $noBody;
    /** Jobs that were left alone, since another job has their key. */
    public readonly int $keyTaken;
    /** @var list<int> The first 100 of those. */
    public readonly array $keyTakenIds;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->count = $document->number('count');
        $this->stopped = $document->text('stopped');
        $this->noBody = $document->number('no-body');
        $this->keyTaken = $document->number('key-taken');
        $this->keyTakenIds = array_map(fn ($entry) => $entry->number('id'), $document->entries('jobs'));
    }
}
