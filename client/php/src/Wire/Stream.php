<?php

declare(strict_types=1);

namespace Haricot\Wire;

use Closure;
use Haricot\Exception\ConnectionFailed;

/**
 * The bytes of one socket. No call waits past the deadline or raises a PHP warning.
 *
 * @internal
 */
final class Stream
{
    /** PHP starts its timeout again at each partial write, so writes are kept small. */
    private const CHUNK_BYTES = 8192;
    /** Far above any status line, so that another kind of server cannot fill the memory. */
    private const MAX_LINE_BYTES = 4096;

    /** @var resource */
    private $socket;
    private string $input = '';
    private string $lastWarning = '';

    /** @param array<string, mixed> $tls PHP's SSL context options */
    public function __construct(private readonly string $address, array $tls, private Deadline $deadline)
    {
        $context = stream_context_create(['socket' => ['tcp_nodelay' => true], 'ssl' => $tls]);
        $seconds = $this->secondsLeft();
        $socket = $this->quietly(fn () => stream_socket_client($address, timeout: $seconds, context: $context));
        $this->socket = $socket ?: throw $this->failure('cannot connect');
    }

    public function setDeadline(Deadline $deadline): void
    {
        $this->deadline = $deadline;
    }

    /** Whether the server has closed it, or has sent more than its replies. This does not wait. */
    public function isSpent(): bool
    {
        return $this->input !== '' || $this->quietly(fn () => feof($this->socket));
    }

    public function write(string $bytes): void
    {
        for ($offset = 0; $offset < strlen($bytes); $offset += $written) {
            $this->limitTheWait();
            $chunk = substr($bytes, $offset, self::CHUNK_BYTES);
            $written = (int) $this->quietly(fn () => fwrite($this->socket, $chunk));
            if ($written === 0 && !$this->timedOut()) {
                throw $this->failure('cannot send');
            }
        }
    }

    /** Gives the next line without its CRLF. */
    public function readLine(): string
    {
        while (!str_contains($this->input, "\r\n")) {
            if (strlen($this->input) > self::MAX_LINE_BYTES) {
                throw $this->failure('its reply is not that of a queue server');
            }
            $this->readMore();
        }
        return $this->readBlock((int) strpos($this->input, "\r\n"));
    }

    /** Gives that many bytes, and drops the CRLF that follows them. */
    public function readBlock(int $length): string
    {
        while (strlen($this->input) < $length + 2) {
            $this->readMore();
        }
        if (substr($this->input, $length, 2) !== "\r\n") {
            throw $this->failure('its reply is not of the length that it gave');
        }
        $block = substr($this->input, 0, $length);
        $this->input = substr($this->input, $length + 2);
        return $block;
    }

    private function readMore(): void
    {
        $this->limitTheWait();
        $bytes = (string) $this->quietly(fn () => fread($this->socket, self::CHUNK_BYTES));
        if ($bytes === '' && !$this->timedOut() && $this->quietly(fn () => feof($this->socket))) {
            throw $this->failure('it closed the connection');
        }
        $this->input .= $bytes;
    }

    private function limitTheWait(): void
    {
        // Rounded up, since PHP waits in whole milliseconds and 0 would spin.
        $milliseconds = (int) ceil($this->secondsLeft() * 1000.0);
        stream_set_timeout($this->socket, intdiv($milliseconds, 1000), $milliseconds % 1000 * 1000);
    }

    private function secondsLeft(): float
    {
        $left = $this->deadline->left();
        return $left > 0 ? $left : throw $this->failure("no reply within {$this->deadline->seconds} s");
    }

    private function timedOut(): bool
    {
        return stream_get_meta_data($this->socket)['timed_out'];
    }

    /**
     * Keeps a warning for the next failure's message. The `@` operator would still call the
     * application's error handler, which may throw.
     *
     * @template T
     * @param Closure(): T $operation
     * @return T
     */
    private function quietly(Closure $operation): mixed
    {
        $this->lastWarning = '';
        set_error_handler(function (int $_level, string $message): bool {
            $this->lastWarning .= "; $message";
            return true;
        });
        try {
            return $operation();
        } finally {
            restore_error_handler();
        }
    }

    private function failure(string $cause): ConnectionFailed
    {
        return new ConnectionFailed("$this->address: $cause$this->lastWarning");
    }
}
