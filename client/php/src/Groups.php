<?php

declare(strict_types=1);

namespace Haricot;

use Haricot\Result\GroupProgress;
use Haricot\Result\Page;
use Haricot\Wire\Request;
use Haricot\Wire\Server;

/** The groups that puts make with `group` and `waitFor`. `Client::groups()` gives it, and its rules apply. */
final class Groups
{
    /** @internal */
    public function __construct(private readonly Server $server)
    {
    }

    /**
     * Gives null once the group is empty.
     *
     * @param ?int $limit The most jobs to list
     */
    public function show(string $name, ?int $limit = null): ?GroupProgress
    {
        $request = new Request('show-group', [$name], Request::options(['limit' => $limit]));
        $reply = $this->server->call($request)->ifFound('OK');
        return $reply ? new GroupProgress($reply->document()) : null;
    }

    /**
     * A page before the last may be short or empty.
     *
     * @return Page<GroupProgress>
     */
    public function list(?string $after = null, ?int $limit = null): Page
    {
        $request = new Request('list-groups', [], Request::options(['after' => $after, 'limit' => $limit]));
        return Page::of($this->server->call($request)->document(), 'groups', fn ($entry) => new GroupProgress($entry));
    }
}
