<?php

declare(strict_types=1);

namespace Haricot\Wire;

use Closure;
use InvalidArgumentException;

/**
 * An address, and the connection to it, which is opened when it is needed.
 *
 * @internal
 */
final class Server
{
    /** A day. A longer wait would overflow PHP's count of milliseconds on some systems. */
    private const MAX_TIMEOUT = 86400;

    private ?Connection $idle = null;
    private int|false $process = false;

    /** @param array<string, mixed> $tls */
    public function __construct(
        private readonly string $address,
        private readonly float $timeout,
        private readonly array $tls,
    ) {
        if (!($timeout > 0 && $timeout <= self::MAX_TIMEOUT)) {
            throw new InvalidArgumentException('the timeout must be above 0 and at most a day, in seconds');
        }
    }

    public function call(Request $request): Reply
    {
        return $this->converse(fn (Connection $connection) => $connection->call($request));
    }

    /**
     * Runs several commands on one socket and within one timeout. Nothing is ever sent again.
     *
     * @param Closure(Connection): Reply $commands
     */
    public function converse(Closure $commands, int $extraSeconds = 0): Reply
    {
        // The connection is put back only after a whole reply. So neither the next call after an
        // exception, nor a signal handler that interrupts this one, writes into half a command.
        $connection = $this->take(new Deadline($this->timeout + (float) $extraSeconds));
        $reply = $commands($connection);
        $this->idle = $connection;
        return $reply;
    }

    public function close(): void
    {
        $this->idle = null;
    }

    private function take(Deadline $deadline): Connection
    {
        [$connection, $this->idle] = [$this->idle, null];
        // The child of a fork must not share its parent's socket.
        if ($connection === null || $this->process !== getmypid() || $connection->stream->isSpent()) {
            $this->process = getmypid();
            return new Connection(new Stream($this->address, $this->tls, $deadline));
        }
        $connection->stream->setDeadline($deadline);
        return $connection;
    }
}
