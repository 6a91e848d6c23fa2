<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** A key that stays taken for a time after its job was deleted. */
final class KeptKey
{
    /** Of the job that had it. A put of the key gets this id. */
    public readonly int $id;
    public readonly string $tube;
    public readonly string $key;
    public readonly int $timeLeftMs;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->id = $document->number('id');
        $this->tube = $document->text('tube');
        $this->key = $document->text('key');
        $this->timeLeftMs = $document->number('time-left-ms');
    }
}
