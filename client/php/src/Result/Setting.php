<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** One setting of a tube or a pattern. */
final class Setting
{
    /** As `configureTube()` takes it. It is `none` if lifted. */
    public readonly string $value;
    /** The tube or the pattern that gives it. */
    public readonly string $from;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->value = $document->text('value');
        $this->from = $document->text('from');
    }
}
