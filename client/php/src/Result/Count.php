<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** How many jobs match a filter. */
final class Count
{
    public readonly int $count;
    /** How many of them are from the history. */
    public readonly int $finished;
    /** Bodies that `where` could not read to the end. */
    public readonly int $tooLarge;
    /** Jobs that are in none of the groups. */
    public readonly int $ungrouped;
    /** @var list<Group> Largest first. */
    public readonly array $groups;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->count = $document->number('count');
        $this->finished = $document->number('finished');
        $this->tooLarge = $document->number('too-large');
        $this->ungrouped = $document->number('ungrouped');
        $this->groups = array_map(fn ($entry) => new Group($entry), $document->entries('groups'));
    }
}
