<?php

declare(strict_types=1);

namespace App;

use App\Message\ShopMessage;
use Haricot\Symfony\HaricotBundle;
use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Component\Config\Loader\LoaderInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\HttpKernel;

/** Messenger with its defaults, or with the transport's settings that SHOP_TRANSPORT has as JSON. */
final class Kernel extends HttpKernel\Kernel
{
    public function __construct(private string $folder)
    {
        // Each configuration gets a cache of its own.
        parent::__construct('prod' . md5(getenv('SHOP_OPTIONS') . getenv('SHOP_TRANSPORT')), false);
    }

    public function getProjectDir(): string
    {
        return $this->folder;
    }

    public function registerBundles(): iterable
    {
        return [new FrameworkBundle(), new HaricotBundle()];
    }

    public function registerContainerConfiguration(LoaderInterface $loader): void
    {
        $loader->load($this->configure(...));
    }

    private function configure(ContainerBuilder $container): void
    {
        $container->loadFromExtension('framework', ['secret' => 'shop', 'messenger' => [
            'transports' => [
                'async' => ['dsn' => '%env(SHOP_DSN)%'] + json_decode(getenv('SHOP_TRANSPORT') ?: '{}', true),
                'failed' => ['dsn' => '%env(SHOP_DSN)%', 'options' => ['tube_name' => 'failed']],
                'unused' => '%env(SHOP_NEVER_SET)%',
            ],
            'routing' => [ShopMessage::class => 'async'],
        ]]);
        if ($options = getenv('SHOP_OPTIONS')) {
            $container->setParameter('haricot.transports', ['async' => json_decode($options, true)]);
        }
        $container->setAlias('bus', 'messenger.default_bus')->setPublic(true);
        $container->register('logger', HttpKernel\Log\Logger::class)
            ->setArguments(['warning', '%env(default:no_log:SHOP_LOG)%']);
        $container->setParameter('no_log', '/dev/null');
        $container->register(TenantSerializer::class);
        $container->register(Handler::class, Handler::class)
            ->setArguments([new Reference('messenger.default_bus')])
            ->addTag('messenger.message_handler', ['handles' => ShopMessage::class, 'method' => 'first'])
            ->addTag('messenger.message_handler', ['handles' => ShopMessage::class, 'method' => 'second']);
    }
}
