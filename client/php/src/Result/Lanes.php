<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** A tube's lanes. */
final class Lanes
{
    /** All that have a name, listed or not. */
    public readonly int $count;
    /** @var list<Lane> Most jobs first. */
    public readonly array $largest;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->count = $document->number('count');
        $this->largest = array_map(fn ($entry) => new Lane($entry), $document->entries('lanes'));
    }
}
