<?php

declare(strict_types=1);

namespace Haricot\Result;

/**
 * Part of a list.
 *
 * @template T
 */
final class Page
{
    /**
     * @param list<T> $items
     * @param ?string $next Pass it as `after` for the next page. It is null on the last.
     * @param int $tooLarge Bodies that `where` could not read to the end
     */
    public function __construct(
        public readonly array $items,
        public readonly ?string $next,
        public readonly int $tooLarge = 0,
    ) {
    }
}
