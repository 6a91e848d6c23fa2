<?php

declare(strict_types=1);

namespace Haricot;

use Haricot\Result\Page;
use Haricot\Result\Put;
use Haricot\Result\Schedule;
use Haricot\Wire\Reply;
use Haricot\Wire\Request;
use Haricot\Wire\Server;
use InvalidArgumentException;

/** The schedules by which the server puts jobs. `Client::schedules()` gives it, and its rules apply. */
final class Schedules
{
    /** @internal */
    public function __construct(private readonly Server $server)
    {
    }

    /**
     * Adds a schedule, or replaces the one of that name and keeps its counts and its pause. Give
     * either `$cron` or `$every`. The arguments from `$priority` on are those of `Client::put()`.
     *
     * A bad expression or zone throws Refused, whose reply names the field, as in "REFUSED hour".
     *
     * @param ?string $cron As in crontab(5), such as "30 2 * * mon-fri" or "@daily"
     * @param ?float $every In seconds, from 0.1
     * @param ?string $timeZone For `$cron`, such as "Europe/Paris". If null, it is UTC
     * @param bool $skipMissed Whether the times that pass while the server is down give no job, rather than one
     * @param bool $overlap Whether a time gives a job while the last one is still in the queue
     * @param bool $paused Whether a new schedule begins paused
     */
    public function add(
        string $name,
        string $tube,
        string $body,
        ?string $cron = null,
        ?float $every = null,
        ?string $timeZone = null,
        bool $skipMissed = false,
        bool $overlap = true,
        bool $paused = false,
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
    ): Schedule {
        if (($cron === null) === ($every === null)) {
            throw new InvalidArgumentException('a schedule needs either cron or every');
        }
        if ($timeZone !== null && $cron === null) {
            throw new InvalidArgumentException('a time zone goes only with cron');
        }
        $options = Request::options([
            'cron' => Request::encode($cron),
            'every' => $every,
            'tz' => $timeZone,
            'missed' => $skipMissed ? 'skip' : 'once',
            'overlap' => $overlap,
            'paused' => $paused ?: null,
        ]);
        $job = Request::job($tube, $priority, $delay, $ttr, $key, $rule, $lane, $ttl, $onDuplicate, $group, $waitFor);
        $request = new Request('add-schedule', [$name], [...$options, ...$job], $body);
        return new Schedule($this->server->call($request)->document());
    }

    public function show(string $name): ?Schedule
    {
        $reply = $this->call('show-schedule', $name)->ifFound('OK');
        return $reply ? new Schedule($reply->document()) : null;
    }

    /** @return Page<Schedule> */
    public function list(?string $after = null, ?int $limit = null): Page
    {
        $request = new Request('list-schedules', [], Request::options(['after' => $after, 'limit' => $limit]));
        return Page::of($this->server->call($request)->document(), 'schedules', fn ($entry) => new Schedule($entry));
    }

    /** The body of its jobs. */
    public function peek(string $name): ?string
    {
        return $this->call('peek-schedule', $name)->ifFound('OK')?->block;
    }

    /** The jobs that it has put stay. */
    public function remove(string $name): bool
    {
        return $this->call('remove-schedule', $name)->is('DELETED');
    }

    /** The times during a pause give no job. */
    public function pause(string $name): bool
    {
        return $this->call('pause-schedule', $name)->is('PAUSED');
    }

    public function resume(string $name): bool
    {
        return $this->call('resume-schedule', $name)->is('RESUMED');
    }

    /** Puts its job now, also during a pause or while the last is unfinished. Its times stay as they are. */
    public function run(string $name): ?Put
    {
        return Put::ifFound($this->call('run-schedule', $name));
    }

    private function call(string $verb, string $name): Reply
    {
        return $this->server->call(new Request($verb, [$name]));
    }
}
