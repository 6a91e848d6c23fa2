<?php

declare(strict_types=1);

namespace Haricot\Wire;

use Haricot\Exception\Unsupported;

/**
 * Commands and replies on one socket, and what is known of the server behind it.
 *
 * @internal
 */
final class Connection
{
    /** Every release of Haricot has these, so the server cannot lose them while the socket lasts. */
    private const IN_EVERY_RELEASE = ['put-with', 'fail'];

    /** @var list<string> */
    private array $confirmed = [];
    /** @var list<string> */
    private array $watched = ['default'];

    public function __construct(public readonly Stream $stream)
    {
    }

    public function call(Request $request): Reply
    {
        if ($request->block !== null) {
            $this->confirm($request->verb);
        }
        $this->stream->write($request->bytes());
        return $this->readReply($request->verb);
    }

    /**
     * Gives the reply to a `watch` that was refused, or else null. An exception would cost the
     * connection, and with it the jobs that it holds.
     *
     * @param non-empty-list<string> $tubes
     */
    public function watchOnly(array $tubes): ?Reply
    {
        foreach (array_diff($tubes, $this->watched) as $tube) {
            $reply = $this->call(new Request('watch', [$tube]));
            if ($reply->word !== 'WATCHING') {
                return $reply;
            }
            $this->watched[] = $tube;
        }
        foreach (array_diff($this->watched, $tubes) as $tube) {
            $this->call(new Request('ignore', [$tube]))->expect('WATCHING');
        }
        $this->watched = $tubes;
        return null;
    }

    private function readReply(string $verb): Reply
    {
        $line = $this->stream->readLine();
        $hasBlock = preg_match('/^(?:OK|(?:RESERVED|FOUND) \d+) (\d{1,10})$/', $line, $match) === 1;
        return new Reply($verb, $line, $hasBlock ? $this->stream->readBlock((int) $match[1]) : '');
    }

    /**
     * A server that lacks a command would run each line of its block as a command. So no block is
     * sent before the server has shown that it has the verb. A newer verb is asked for each time,
     * since an upgrade or a failover can put another release behind the same socket.
     */
    private function confirm(string $verb): void
    {
        if (in_array($verb, $this->confirmed, true)) {
            return;
        }
        // In a cluster these may differ in release: the node that reads the socket judges the bare
        // verb, and the leader answers `help`. For a verb that it lacks, that gives a list of all.
        $this->stream->write("$verb\r\nhelp $verb\r\n");
        [$bare, $help] = [$this->readReply($verb), $this->readReply($verb)];
        $bare->expect('BAD_FORMAT');
        if (!str_starts_with($help->expect('OK')->block, "$verb <")) {
            throw new Unsupported($verb);
        }
        if (in_array($verb, self::IN_EVERY_RELEASE, true)) {
            $this->confirmed[] = $verb;
        }
    }
}
