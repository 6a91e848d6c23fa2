<?php

declare(strict_types=1);

namespace Haricot\Result;

use Closure;
use Haricot\Wire\Document;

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

    /**
     * @internal
     * @template Item
     * @param Closure(Document): Item $make
     * @return self<Item>
     */
    public static function of(Document $page, string $list, Closure $make): self
    {
        $next = $page->text('next') === '' ? null : $page->text('next');
        return new self(array_map($make, $page->entries($list)), $next, $page->number('too-large'));
    }
}
