<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** The jobs that have one error, label or other value in common. */
final class Group
{
    public readonly string $key;
    public readonly int $count;
    /** How many of them are from the history. */
    public readonly int $finished;
    /** In Unix seconds. */
    public readonly int $firstAt;
    public readonly int $lastAt;
    public readonly int $latestId;
    public readonly string $latestTube;
    /** The one line that stands for it. */
    public readonly string $latestError;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->key = $document->text('key');
        $this->count = $document->number('count');
        $this->finished = $document->number('finished');
        $this->firstAt = $document->number('first-at');
        $this->lastAt = $document->number('last-at');
        $this->latestId = $document->number('id');
        $this->latestTube = $document->text('tube');
        $this->latestError = $document->text('error');
    }
}
