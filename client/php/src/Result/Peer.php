<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** One connection to the server. */
final class Peer
{
    public readonly string $id;
    public readonly string $address;
    public readonly bool $isWorker;
    public readonly bool $isProducer;
    public readonly bool $isWaiting;
    /** Whether it is the connection that asked. */
    public readonly bool $isSelf;
    public readonly int $idleMs;
    public readonly string $using;
    public readonly int $watching;
    /** @var list<string> The first 20 of the tubes that it watches. */
    public readonly array $watched;
    public readonly int $holding;
    /** @var list<int> The first 20 of the jobs that it holds. */
    public readonly array $held;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->id = $document->text('id');
        $this->address = $document->text('address');
        $this->isWorker = $document->flag('worker');
        $this->isProducer = $document->flag('producer');
        $this->isWaiting = $document->flag('waiting');
        $this->isSelf = $document->flag('self');
        $this->idleMs = $document->number('idle-ms');
        $this->using = $document->text('using');
        $this->watching = $document->number('watching');
        $this->watched = $document->words('watched');
        $this->holding = $document->number('holding');
        $this->held = array_map(intval(...), $document->words('held'));
    }
}
