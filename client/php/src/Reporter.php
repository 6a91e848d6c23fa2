<?php

declare(strict_types=1);

namespace Haricot;

use Closure;
use Haricot\Exception\Unsupported;
use Haricot\Wire\Deadline;
use InvalidArgumentException;
use Throwable;

/**
 * Sends a worker's exceptions to one server. It never throws, and bounds the time that it takes.
 * A report that cannot be sent is dropped.
 */
final class Reporter
{
    /** Seconds for one report, connecting included. */
    public const TIMEOUT = 0.5;
    /**
     * After a report that could not be sent, none is tried for this many times as long as it took.
     * So a hung server costs under 5% of a worker's time, and one that restarts misses next to nothing.
     */
    private const PAUSE_FACTOR = 20.0;
    /** How long to leave alone a server that has no `report`. It may be upgraded. */
    private const UNSUPPORTED_PAUSE_SECONDS = 60.0;
    /** A firewall may have silently dropped a connection that was idle for longer. */
    private const MAX_IDLE_SECONDS = 30.0;

    private ?Client $client = null;
    private float $lastUsedAt = 0.0;
    private float $pausedUntil = 0.0;
    private bool $hasWarned = false;

    /**
     * @param Closure(): Client $makeClient Called at the first report, so that a mistake in the
     *     configuration is a warning like any other.
     * @param ?Closure(string): void $warn Called at the first report that fails after one that did not
     */
    public function __construct(private readonly Closure $makeClient, private readonly ?Closure $warn = null)
    {
    }

    /**
     * Makes the client for a framework's server. The options are `address`, `timeout` and `tls`.
     *
     * @internal
     * @param string $host As pheanstalk takes it: a name, an IP address, tls://NAME or unix:///PATH
     * @param array<mixed> $options
     */
    public static function client(string $host, ?int $port, array $options): Client
    {
        $host = filter_var($host, FILTER_VALIDATE_IP, FILTER_FLAG_IPV6) === false ? $host : "[$host]";
        $address = $options['address'] ?? (str_starts_with($host, 'unix://') ? $host : "$host:" . ($port ?? 11300));
        $timeout = $options['timeout'] ?? self::TIMEOUT;
        $tls = $options['tls'] ?? [];
        if (!is_string($address) || !is_numeric($timeout) || !is_array($tls)) {
            throw new InvalidArgumentException('address must be a text, timeout a number and tls an array');
        }
        /** @var array<string, mixed> $tls */
        return new Client($address, (float) $timeout, $tls);
    }

    /**
     * Gives whether the server has recorded it.
     *
     * @param non-empty-list<Throwable> $errors What failed in this attempt; mostly there is one
     * @param ?float $began When the attempt began, by `Deadline::now()`
     */
    public function report(int $id, string $tube, array $errors, bool $retried = false, ?float $began = null): bool
    {
        $start = Deadline::now();
        if ($start < $this->pausedUntil) {
            return false;
        }
        try {
            $ran = $began === null ? null : $start - $began;
            $recorded = $this->freshClient($start)->report($id, ErrorText::of(...$errors), $tube, $retried, $ran);
            $this->hasWarned = false;
            return $recorded;
        } catch (Throwable $trouble) {
            $end = Deadline::now();
            $pause = $trouble instanceof Unsupported ? self::UNSUPPORTED_PAUSE_SECONDS : 0.0;
            $this->pausedUntil = $end + max($pause, ($end - $start) * self::PAUSE_FACTOR);
            $this->warnOnce($trouble);
            return false;
        }
    }

    private function freshClient(float $now): Client
    {
        $this->client ??= ($this->makeClient)();
        if ($now - $this->lastUsedAt > self::MAX_IDLE_SECONDS) {
            $this->client->close();
        }
        $this->lastUsedAt = $now;
        return $this->client;
    }

    private function warnOnce(Throwable $trouble): void
    {
        if ($this->hasWarned || $this->warn === null) {
            return;
        }
        $this->hasWarned = true;
        try {
            ($this->warn)("Failed jobs are not being reported to Haricot: {$trouble->getMessage()}");
        } catch (Throwable) {
            // A broken log must not break the worker either.
        }
    }
}
