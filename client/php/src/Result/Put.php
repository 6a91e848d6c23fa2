<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Reply;

/** The job that a put made or, if `$created` is false, the one that has or had its key. */
final class Put
{
    /** @param bool $replaced Whether that job took the body. Only a put with `OnDuplicate::Replace` is told */
    public function __construct(
        public readonly int $id,
        public readonly bool $created,
        public readonly bool $replaced = false,
    ) {
    }

    /** @internal */
    public static function of(Reply $reply): self
    {
        $id = $reply->expect('INSERTED', 'EXISTS', 'REPLACED')->number();
        return new self($id, $reply->word === 'INSERTED', $reply->word === 'REPLACED');
    }

    /** @internal */
    public static function ifFound(Reply $reply): ?self
    {
        return $reply->word === 'NOT_FOUND' ? null : self::of($reply);
    }
}
