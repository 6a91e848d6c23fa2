<?php

declare(strict_types=1);

namespace Haricot\Symfony;

use Haricot\Client;
use Symfony\Component\DependencyInjection\Argument\ServiceClosureArgument;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\ContainerInterface;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Registers the subscriber with the DSN of each of Messenger's transports. A DSN is mostly an
 * environment variable, so which of them are beanstalkd's is known only at run time.
 *
 * @internal
 */
final class RegisterSubscriberPass implements CompilerPassInterface
{
    /** The parameter that holds options, by the name of the transport. */
    private const OPTIONS = 'haricot.transports';

    public function process(ContainerBuilder $container): void
    {
        $options = $container->hasParameter(self::OPTIONS) ? (array) $container->getParameter(self::OPTIONS) : [];
        $clients = [];
        foreach (self::dsns($container) as $name => $dsn) {
            $container->register("haricot.client.$name", Client::class)
                ->setFactory([FailureSubscriber::class, 'clientFor'])
                ->setArguments([$dsn, $options[$name] ?? []]);
            $clients[$name] = new ServiceClosureArgument(new Reference("haricot.client.$name"));
        }
        $container->register('haricot.failure_subscriber', FailureSubscriber::class)
            ->setArguments([$clients, new Reference('logger', ContainerInterface::NULL_ON_INVALID_REFERENCE)])
            ->addTag('kernel.event_subscriber');
    }

    /**
     * FrameworkBundle defines each transport as a receiver, whose first argument is its DSN.
     *
     * @return array<string, string>
     */
    private static function dsns(ContainerBuilder $container): array
    {
        $dsns = [];
        /** @var list<array{alias?: string}> $tags */
        foreach ($container->findTaggedServiceIds('messenger.receiver') as $id => $tags) {
            $arguments = $container->getDefinition($id)->getArguments();
            if (isset($tags[0]['alias'], $arguments[0]) && is_string($arguments[0])) {
                $dsns[$tags[0]['alias']] = $arguments[0];
            }
        }
        return $dsns;
    }
}
