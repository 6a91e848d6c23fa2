<?php

declare(strict_types=1);

namespace Haricot\Symfony;

use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\HttpKernel\Bundle\Bundle;

/** Add it to config/bundles.php, and Messenger's failures are reported to Haricot. */
final class HaricotBundle extends Bundle
{
    public function build(ContainerBuilder $container): void
    {
        $container->addCompilerPass(new RegisterSubscriberPass());
    }
}
