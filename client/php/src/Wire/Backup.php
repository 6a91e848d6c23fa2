<?php

declare(strict_types=1);

namespace Haricot\Wire;

use RuntimeException;

/**
 * Carries a backup file between the server and a stream, piece by piece.
 *
 * @internal
 */
final class Backup
{
    /** The most that `restore-write` takes. */
    private const PIECE_BYTES = 256 * 1024;

    /** @param resource $file */
    public static function save(Server $server, $file): int
    {
        $id = $server->call(new Request('backup-begin'))->expect('STARTED')->argument();
        $offset = 0;
        do {
            $piece = $server->call(new Request('backup-read', [$id, $offset]))->expect('OK')->block;
            $written = fwrite($file, $piece) === strlen($piece);
            $offset += strlen($piece);
        } while ($written && $piece !== '');
        $server->call(new Request('backup-end', [$id]))->expect('ENDED');
        return $written ? $offset : throw new RuntimeException('cannot write the backup to its stream');
    }

    /** @param resource $file */
    public static function restore(Server $server, $file): int
    {
        $id = $server->call(new Request('restore-begin'))->expect('STARTED')->argument();
        $offset = 0;
        while (($piece = (string) fread($file, self::PIECE_BYTES)) !== '') {
            $server->call(new Request('restore-write', [$id, $offset], block: $piece))->expect('ACCEPTED');
            $offset += strlen($piece);
        }
        return $server->call(new Request('restore-end', [$id]))->expect('RESTORED')->number();
    }
}
