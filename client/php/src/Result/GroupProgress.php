<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** How far the jobs that were put with one `group` have got. It covers the tubes that this client may see. */
final class GroupProgress
{
    public readonly string $name;
    /** Those that are not done. The next four count them by state. */
    public readonly int $members;
    public readonly int $ready;
    public readonly int $delayed;
    public readonly int $reserved;
    public readonly int $buried;
    /** Jobs that wait for the group. */
    public readonly int $waiting;
    /** Members that have been deleted. It is null if this client may not see all the group's tubes. */
    public readonly ?int $done;
    /** Whether the server stopped counting, as it does in a large group for such a client. */
    public readonly bool $isPartial;
    /** @var list<JobDetails> Buried members first, then the oldest. Only `show()` gives them. */
    public readonly array $heldBy;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->name = $document->text('group');
        $this->members = $document->number('members');
        $this->ready = $document->number('ready');
        $this->delayed = $document->number('delayed');
        $this->reserved = $document->number('reserved');
        $this->buried = $document->number('buried');
        $this->waiting = $document->number('waiting');
        $this->done = $document->optionalNumber('done');
        $this->isPartial = $document->flag('partial');
        $this->heldBy = array_map(fn ($entry) => new JobDetails($entry), $document->entries('jobs'));
    }
}
