<?php

declare(strict_types=1);

namespace Haricot;

use Haricot\Result\Changed;
use Haricot\Result\Count;
use Haricot\Result\Failed;
use Haricot\Result\Job;
use Haricot\Result\JobDetails;
use Haricot\Result\Lanes;
use Haricot\Result\Page;
use Haricot\Result\Pattern;
use Haricot\Result\Peer;
use Haricot\Result\Put;
use Haricot\Result\Setting;
use Haricot\Wire\Backup;
use Haricot\Wire\Connection;
use Haricot\Wire\Document;
use Haricot\Wire\Reply;
use Haricot\Wire\Request;
use Haricot\Wire\Server;

/**
 * Haricot's own commands, and the classic ones that they need, on a socket of its own.
 *
 * NOT_FOUND comes back as false or null. Any other refusal, and any trouble with the connection,
 * throws a HaricotException. A value that cannot be sent throws InvalidArgumentException.
 * Times are in seconds. `$tubes` is one tube's name, or "*" for all tubes.
 */
final class Client
{
    private readonly Server $server;

    /**
     * It connects at the first command, and again after the connection is lost.
     *
     * @param string $address HOST:PORT, tls://HOST:PORT or unix:///PATH
     * @param float $timeout For each command, connecting included
     * @param array<string, mixed> $tls PHP's SSL context options, such as cafile and local_cert
     */
    public function __construct(string $address = '127.0.0.1:11300', float $timeout = 30.0, array $tls = [])
    {
        $this->server = new Server($address, $timeout, $tls);
    }

    /** The jobs that this client holds fail their attempts. */
    public function close(): void
    {
        $this->server->close();
    }

    // These share its socket.

    public function schedules(): Schedules
    {
        return new Schedules($this->server);
    }

    public function groups(): Groups
    {
        return new Groups($this->server);
    }

    public function keptKeys(): KeptKeys
    {
        return new KeptKeys($this->server);
    }

    // Producing and working

    /**
     * @param ?string $key If null, the tube's `key-by` applies
     * @param ?string $lane Up to 200 bytes. If null or empty, the tube's `lane-by` applies
     * @param ?float $ttl How long after its delay it may be delivered. 0 is no limit, and null the tube's
     * @param ?string $group The group that it joins. A name is like a key
     * @param ?string $waitFor It waits until the members that this group has now are done
     */
    public function put(
        string $tube,
        string $body,
        ?int $priority = null,
        ?float $delay = null,
        ?float $ttr = null,
        ?string $key = null,
        RetryRule $rule = new RetryRule(),
        ?string $lane = null,
        ?float $ttl = null,
        ?OnDuplicate $onDuplicate = null,
        ?string $group = null,
        ?string $waitFor = null,
    ): Put {
        $job = Request::job($tube, $priority, $delay, $ttr, $key, $rule, $lane, $ttl, $onDuplicate, $group, $waitFor);
        return Put::of($this->call('put-with', [], $job, $body));
    }

    /**
     * Gives null if no job came within `$wait`, or if a held job's TTR is about to end.
     *
     * @param non-empty-list<string> $tubes
     */
    public function reserve(array $tubes, int $wait = 0): ?Job
    {
        $request = new Request('reserve-with-timeout', [$wait]);
        $reply = $this->server->converse(
            fn (Connection $connection) => $connection->watchOnly($tubes) ?? $connection->call($request),
            $wait,
        )->expect('RESERVED', 'TIMED_OUT', 'DEADLINE_SOON');
        return $reply->word === 'RESERVED' ? new Job($reply->number(), $reply->block) : null;
    }

    public function touch(int $id): bool
    {
        return $this->call('touch', [$id])->is('TOUCHED');
    }

    public function delete(int $id): bool
    {
        return $this->call('delete', [$id])->is('DELETED');
    }

    /** Ends the attempt of a job that this client holds. `$rule` applies where job and tube have none. */
    public function fail(int $id, string $error, RetryRule $rule = new RetryRule()): ?Failed
    {
        $reply = $this->call('fail', [$id], Request::options($rule->options()), $error)->ifFound('RETRYING', 'BURIED');
        return $reply ? new Failed($reply->word === 'BURIED', $reply->number()) : null;
    }

    /** Gives a held job back without counting the attempt. */
    public function returnJob(int $id): bool
    {
        return $this->call('return', [$id])->is('RETURNED');
    }

    /**
     * Records the error of a job that anyone holds, or whose attempt ended within the last minute.
     *
     * @param bool $retried Whether the worker has put the job again, and is about to delete this one
     * @param ?float $ran Seconds since the attempt began. With it, a later attempt is not blamed
     */
    public function report(
        int $id,
        string $error,
        ?string $tube = null,
        bool $retried = false,
        ?float $ran = null,
    ): bool {
        $options = Request::options([
            'tube' => $tube,
            'retried' => $retried ?: null,
            'ran' => $ran === null ? null : floor($ran * 1000.0) / 1000.0,
        ]);
        return $this->call('report', [$id], $options, $error)->is('REPORTED');
    }

    // Looking

    /** @return Page<JobDetails> */
    public function findJobs(
        string $tubes,
        Which $which,
        Filter $filter = new Filter(),
        ?string $after = null,
        ?int $limit = null,
    ): Page {
        $options = $filter->options(['after' => $after, 'limit' => $limit]);
        return self::jobs($this->call('find-jobs', [$tubes, $which->value], $options)->document());
    }

    /**
     * Lists one state of one tube, without labels and errors. Older releases have this too.
     *
     * @return ?Page<JobDetails>
     */
    public function listJobs(string $tube, Which $state, ?string $after = null, ?int $limit = null): ?Page
    {
        $options = Request::options(['after' => $after, 'limit' => $limit]);
        $reply = $this->call('list-jobs', [$tube, $state->value], $options)->ifFound('OK');
        return $reply ? self::jobs($reply->document()) : null;
    }

    /**
     * @param ?string $groupBy error, label, cause, tube, outcome or a JSON pointer
     * @param ?int $limit The most groups to list
     */
    public function countJobs(
        string $tubes,
        Which $which,
        Filter $filter = new Filter(),
        ?string $groupBy = null,
        ?int $limit = null,
    ): Count {
        $options = $filter->options(['group-by' => Request::encode($groupBy), 'limit' => $limit]);
        return new Count($this->call('count-jobs', [$tubes, $which->value], $options)->document());
    }

    /** Works for a live job and for a finished one. */
    public function showJob(int $id): ?JobDetails
    {
        $reply = $this->call('show-job', [$id])->ifFound('OK');
        return $reply ? new JobDetails($reply->document()) : null;
    }

    /** The body of a live job. */
    public function peek(int $id): ?string
    {
        return $this->call('peek', [$id])->ifFound('FOUND')?->block;
    }

    /** The body of a finished job. */
    public function peekFinished(int $id): ?string
    {
        return $this->call('peek-finished', [$id])->ifFound('FOUND')?->block;
    }

    /** The error text of a live job. */
    public function peekError(int $id): ?string
    {
        return $this->call('peek-error', [$id])->ifFound('FOUND')?->block;
    }

    // Changing one job. A reserved job counts as not found, except for the two that use force.

    public function kickJob(int $id): bool
    {
        return $this->call('kick-job', [$id])->is('KICKED');
    }

    public function editJob(int $id, string $body): bool
    {
        return $this->call('edit-job', [$id], [], $body)->is('EDITED');
    }

    /** Throws Refused, with "EXISTS ID", if another job has its key in that tube. */
    public function moveJob(int $id, string $to): bool
    {
        return $this->call('move-job', [$id, $to])->is('MOVED');
    }

    public function setJob(int $id, int $priority): bool
    {
        return $this->call('set-job', [$id], Request::options(['pri' => $priority]))->is('UPDATED');
    }

    /** Puts a finished job again, under a new id. */
    public function rerunJob(int $id): ?Put
    {
        return Put::ifFound($this->call('rerun-job', [$id]));
    }

    public function forceRelease(int $id): bool
    {
        return $this->call('force-release', [$id])->is('RELEASED');
    }

    public function forceDelete(int $id): bool
    {
        return $this->call('force-delete', [$id])->is('DELETED');
    }

    // Changing many jobs. A tube that does not exist has none.

    /** Names this moment, for a Filter. */
    public function mark(): string
    {
        return $this->call('mark')->expect('MARKED')->argument();
    }

    /** Makes buried or delayed jobs ready, and gives their number. */
    public function kickJobs(string $tubes, Which $state, Filter $filter = new Filter(), ?int $limit = null): int
    {
        $reply = $this->call('kick-tube', [$tubes, $state->value], $filter->options(['limit' => $limit]));
        return $reply->ifFound('KICKED')?->number() ?? 0;
    }

    /** Deletes jobs, and gives their number. */
    public function flushJobs(string $tubes, Which $state, Filter $filter = new Filter(), ?int $limit = null): int
    {
        $reply = $this->call('flush-tube', [$tubes, $state->value], $filter->options(['limit' => $limit]));
        return $reply->ifFound('FLUSHED')?->number() ?? 0;
    }

    public function moveJobs(
        string $tubes,
        Which $state,
        string $to,
        Filter $filter = new Filter(),
        ?int $limit = null,
    ): Changed {
        $options = $filter->options(['to' => $to, 'limit' => $limit]);
        return new Changed($this->call('move-jobs', [$tubes, $state->value], $options)->document());
    }

    public function setJobs(
        string $tubes,
        Which $state,
        int $priority,
        Filter $filter = new Filter(),
        ?int $limit = null,
    ): Changed {
        $options = $filter->options(['pri' => $priority, 'limit' => $limit]);
        return new Changed($this->call('set-jobs', [$tubes, $state->value], $options)->document());
    }

    /** Puts finished jobs again, each only once: the failed ones, unless the filter names an outcome. */
    public function rerunJobs(string $tubes, Filter $filter = new Filter(), ?int $limit = null): Changed
    {
        return new Changed($this->call('rerun-jobs', [$tubes], $filter->options(['limit' => $limit]))->document());
    }

    // The server

    /**
     * @param string $tube A tube's name, or a pattern such as "tenant-*"
     * @param array<string, int|float|bool|string|null> $settings Such as ['max-attempts' => 5]. Null unsets
     *     one, and 'none' lifts what a pattern sets.
     */
    public function configureTube(string $tube, array $settings): void
    {
        $options = Request::options(array_map(fn ($value) => $value ?? 'default', $settings));
        $this->call('configure-tube', [$tube], $options)->expect('CONFIGURED');
    }

    /**
     * The settings that a tube or a pattern gives itself or inherits. The tube need not exist.
     *
     * @return array<string, Setting> By name
     */
    public function showSettings(string $tube): array
    {
        $settings = [];
        foreach ($this->call('show-settings', [$tube])->document()->entries('settings') as $entry) {
            $settings[$entry->text('name')] = new Setting($entry);
        }
        return $settings;
    }

    /** @return Page<Pattern> */
    public function listPatterns(?string $after = null, ?int $limit = null): Page
    {
        $page = $this->call('list-patterns', [], Request::options(['after' => $after, 'limit' => $limit]))->document();
        return Page::of($page, 'patterns', fn ($entry) => new Pattern($entry));
    }

    public function listLanes(string $tube, ?int $limit = null): ?Lanes
    {
        $reply = $this->call('list-lanes', [$tube], Request::options(['limit' => $limit]))->ifFound('OK');
        return $reply ? new Lanes($reply->document()) : null;
    }

    /** @return Page<Peer> */
    public function listConnections(?string $after = null, ?int $limit = null): Page
    {
        $page = $this->call('list-connections', [], Request::options(['after' => $after, 'limit' => $limit]))
            ->document();
        return Page::of($page, 'connections', fn ($entry) => new Peer($entry));
    }

    public function closeConnection(string $id): bool
    {
        return $this->call('close-connection', [$id])->is('CLOSED');
    }

    public function drain(bool $on): void
    {
        $this->call('drain', [$on ? 'on' : 'off'])->expect($on ? 'DRAINING' : 'ACCEPTING');
    }

    /** 0 ends the pause. */
    public function pauseAll(int $seconds): void
    {
        $this->call('pause-all', [$seconds])->expect('PAUSED');
    }

    /** @return array<string, int|bool|string> */
    public function stats(): array
    {
        return $this->call('stats')->document()->values();
    }

    /** @return ?array<string, int|bool|string> */
    public function statsTube(string $tube): ?array
    {
        return $this->call('stats-tube', [$tube])->ifFound('OK')?->document()->values();
    }

    /** @return array<string, int|bool|string|list<array<string, int|bool|string>>> */
    public function statsCluster(): array
    {
        $cluster = $this->call('stats-cluster')->document();
        return $cluster->values() + ['nodes' => array_map(fn ($node) => $node->values(), $cluster->entries('nodes'))];
    }

    /** @return list<array<string, int|bool|string>> */
    public function statsEtcd(): array
    {
        return array_map(fn ($member) => $member->values(), $this->call('stats-etcd')->document()->entries('members'));
    }

    public function stepDown(): void
    {
        $this->call('step-down')->expect('STEPPED_DOWN');
    }

    /**
     * Writes a backup, and gives its size in bytes. After an exception, discard what was written.
     *
     * @param resource $file
     */
    public function backup($file): int
    {
        return Backup::save($this->server, $file);
    }

    /**
     * Restores a backup to an empty server, and gives the number of jobs. If that fails midway, the
     * server serves no jobs until another restore or `abandonRestore()`.
     *
     * @param resource $file
     */
    public function restore($file): int
    {
        return Backup::restore($this->server, $file);
    }

    public function abandonRestore(): void
    {
        $this->call('restore-abandon')->expect('ENDED');
    }

    /**
     * @param list<int|string> $arguments
     * @param list<string> $options
     */
    private function call(string $verb, array $arguments = [], array $options = [], ?string $block = null): Reply
    {
        return $this->server->call(new Request($verb, $arguments, $options, $block));
    }

    /** @return Page<JobDetails> */
    private static function jobs(Document $page): Page
    {
        return Page::of($page, 'jobs', fn ($entry) => new JobDetails($entry));
    }
}
