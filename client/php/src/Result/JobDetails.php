<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** What the server knows of a live or a finished job, except its body. */
final class JobDetails
{
    public readonly int $id;
    public readonly string $tube;
    /** ready, delayed, reserved, buried or finished. */
    public readonly string $state;
    /** How a finished job ended: done, failed, deleted, flushed, retried, expired or discarded. Else empty. */
    public readonly string $outcome;
    public readonly int $priority;
    public readonly int $attempts;
    public readonly string $label;
    /** This and the next three are empty if it has none. */
    public readonly string $lane;
    public readonly string $key;
    public readonly string $group;
    /** The group that it waits for, or has waited for. */
    public readonly string $waitFor;
    /** Whether it still waits for that group. Its state is then delayed. */
    public readonly bool $isWaiting;
    /** Null if it has no limit. */
    public readonly ?int $expiresInMs;
    /** The cause of its last failure, or none. */
    public readonly string $cause;
    /** The whole error text from `showJob()`, and its headline from `findJobs()`. */
    public readonly string $error;
    /** @var list<Attempt> Oldest first. Only `showJob()` gives them. */
    public readonly array $lastAttempts;
    /** @var array<string, int|bool|string> Every key of the reply, by its name in the protocol. */
    public readonly array $stats;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->id = $document->number('id');
        $this->tube = $document->text('tube');
        $this->state = $document->text('state');
        $this->outcome = $document->text('outcome');
        $this->priority = $document->number('pri');
        $this->attempts = $document->number('attempts');
        $this->label = $document->text('label');
        $this->lane = $document->text('lane');
        $this->key = $document->text('key');
        $this->group = $document->text('group');
        $this->waitFor = $document->text('wait-for');
        $this->isWaiting = $document->flag('waiting');
        $this->expiresInMs = $document->optionalNumber('expires-in-ms');
        $this->cause = $document->text('failure');
        $this->error = $document->text('error');
        $this->lastAttempts = array_map(fn ($entry) => new Attempt($entry), $document->entries('last-attempts'));
        $this->stats = $document->values();
    }
}
