<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** The jobs of one tube that share a turn, such as one tenant's. */
final class Lane
{
    /** Empty for the jobs that have no lane. */
    public readonly string $name;
    /** In any state. */
    public readonly int $jobs;
    public readonly int $ready;
    public readonly int $reserved;
    /** Empty, or why its ready jobs wait: lane_max_reserved or ordered. */
    public readonly string $heldBack;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->name = $document->text('lane');
        $this->jobs = $document->number('jobs');
        $this->ready = $document->number('ready');
        $this->reserved = $document->number('reserved');
        $this->heldBack = $document->text('held-back');
    }
}
